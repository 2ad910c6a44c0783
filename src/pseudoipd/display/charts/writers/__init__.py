"""One writer for each medium: SVG, print (PDF and pixels) and Altair."""
