"""The linear mixed model of pseudo IPD, fitted from arm summaries at a cost free of the number of people.

Arrays here put matrix axes first, then the batch axis B, then the trials K.
"""
