"""A made-up sheet whose headers tell the reader nothing: two outcomes, two arms, a title and a pilot trial."""

import numpy as np

# For each outcome and trial: n, baseline mean and SD, follow-up mean and SD; first with the brace, then without.
NUMBERS = {
    "Gait": {
        "Abara 2011": [40, 61.2, 14.1, 70.3, 15.2, 41, 60.4, 15.3, 63.1, 14.6],
        "Berg 2014": [25, 56.7, 12.4, 62.2, 13.5, 24, 58.9, 13.1, 60.3, 12.8],
        "Chen 2016": [62, 68.3, 16.2, 79.1, 15.9, 60, 66.8, 15.5, 68.4, 16.3],
        "Diaz 2019": [33, 59.5, 11.7, 64.9, 12.6, 35, 62.1, 13.4, 63.4, 13.2],
        "Pilot 2009": [12, 52.4, 13.3, 75.5, 14.2, 11, 53.6, 12.2, 52.9, 13.7],
    },
    "Stairs": {
        "Abara 2011": [39, 21.4, 4.1, 18.2, 4.3, 40, 21.9, 4.4, 21.1, 4.6],
        "Berg 2014": [24, 19.8, 3.6, 17.5, 3.9, 23, 20.3, 3.8, 19.4, 3.7],
        "Chen 2016": [61, 23.1, 4.8, 19.3, 4.5, 58, 22.6, 4.7, 22.2, 4.9],
        "Diaz 2019": [31, 20.5, 3.9, 18.8, 4.2, 34, 20.1, 4.0, 19.7, 4.4],
        "Pilot 2009": [10, 24.2, 4.6, 15.1, 4.0, 9, 23.3, 4.2, 23.8, 4.5],
    },
}
HEADERS = [
    "Wer",
    *(
        f"{outcome} {arm} {code}"
        for outcome in NUMBERS
        for arm in "QZ"
        for code in ("kk", "u0", "w0", "u1", "w1")
    ),
]
ROWS = [
    [study, *(str(one) for outcome in NUMBERS.values() for one in outcome[study])]
    for study in NUMBERS["Gait"]
]


def text(rows=ROWS, headers=HEADERS, between=","):
    return "\n".join(between.join(row) for row in [["Knee braces: second pass"], headers, *rows])


def pooled(outcome):
    """The inverse-variance mean of the differences at follow-up."""
    trials = np.array(list(NUMBERS[outcome].values()))
    weights = 1 / (trials[:, 4] ** 2 / trials[:, 0] + trials[:, 9] ** 2 / trials[:, 5])
    return np.average(trials[:, 3] - trials[:, 8], weights=weights)
