"""A made-up extraction sheet with the usual faults."""

HOSTILE = '<img src=x onerror="window.ran=1"> $a$ *b* {{c}} \\ "Ñ" Ж'

# A title row, decimal commas, arms across, two outcomes, a missing cell and a trial with no usable size.
_HEADER = "Study;Outcome;Setting;" + ";".join(
    f"{arm} {column}"
    for arm in ("Intervention", "Control")
    for column in ("n", "baseline mean", "baseline SD", "post mean", "post SD")
)
_ROWS = [
    "Abara 2011;Pain;clinic;40;6,1;1,4;4,0;1,7;41;6,0;1,5;5,1;1,6",
    "Berg 2014;Pain;home;25;5,6;1,2;4,2;1,5;24;5,9;1,3;5,3;1,4",
    "Chen 2016;Pain;clinic;62;6,8;1,6;4,1;1,9;60;6,6;1,5;5,8;1,8",
    "Diaz 2019;Pain;home;33;5,9;1,1;4,9;1,6;35;6,2;1,3;5,4;1,5",
    "Evans 2020;Pain;clinic;51;6,3;1,5;4,6;NR;48;6,4;1,4;5,5;1,7",
    "Fuchs 2021;Pain;home;not stated;6,0;1,3;4,4;1,6;not stated;6,1;1,3;5,2;1,6",
    "Abara 2011;Sleep;clinic;40;11,2;3,1;9,0;3,3;41;11,0;3,0;10,4;3,2",
    "Berg 2014;Sleep;home;25;12,4;2,8;10,1;3,0;24;12,1;2,9;11,5;3,1",
]
MESSY = "\n".join(["Extraction sheet, second pass", "", _HEADER, *_ROWS, ""])
