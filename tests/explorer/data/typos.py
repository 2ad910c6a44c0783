"""A sheet with three slips: an SD with its point misplaced, a negative SD, and a letter for a digit."""

TYPOS = """Study,Group,N,Baseline mean,Baseline SD,Final mean,Final SD
Abel 2019,Exercise,57,54.7,13.1,47.0,12.7
Abel 2019,Control,67,53.5,12.5,52.8,12.0
Brandt 2020,Exercise,47,53.6,11.3,48.3,1.74
Brandt 2020,Control,55,55.0,11.6,52.4,11.7
Cruz 2020,Exercise,31,58.2,12.1,46.6,11.7
Cruz 2020,Control,28,53.0,12.0,53.3,-11.2
Dubois 2021,Exercise,44,55.2,10.8,4o.6,11.7
Dubois 2021,Control,61,57.9,12.3,53.5,11.0
Eriksen 2018,Exercise,37,54.5,11.7,45.7,12.5
Eriksen 2018,Control,66,54.9,12.7,55.9,12.3
Fujita 2022,Exercise,35,55.0,12.6,46.8,13.0
Fujita 2022,Control,26,56.2,12.6,49.3,11.5
"""
CORRECTIONS = {"G7": "11,2", "F8": "46.6", "G4": "11.9"}
POOLED = -6.102  # the mean difference of the sheet without its slips
