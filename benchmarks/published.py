"""Published multilevel results, from their authors' own sheets, which are not bundled.

python benchmarks/published.py psilocybin data.csv    of metapsy-project/data-depression-psiloctr at 71a102a
python benchmarks/published.py body_image SHEET.xlsx  the consensus sheet of isaacahuvia/BD-depression-meta-analysis
"""

import sys

import pseudoipd as ipd


def psilocybin(path: str) -> None:
    review = ipd.read_review(path)
    options = {
        "outcome": "means",
        "where": {"primary_instrument": "1", "post_crossover": ["0", ""], "outcome_type": ["msd", "imsd"]},
        "arms": [arm for arm in review.measurements.outcomes["means"].arms if "10 mg" not in arm],
        "exclude": ["Krempien 2023", "Carhart-Harris 2021"],
        "time": (0.01, 1000),
        "measure": "SMD", "effect": "followup", "rho": 0.6, "test": "t",
    }  # fmt: skip
    print(ipd.multilevel(review, **options))
    print("By week:", ipd.multilevel(review, moderators="time", **options).coefficients, sep="\n")


def body_image(path: str) -> None:
    review = ipd.read_review(path, columns={"Depression measure": "scale"})
    print(ipd.multilevel(review, time="post", measure="SMD", effect="followup", rho=0.8, icc=0, test="cr2"))


if __name__ == "__main__":
    {"psilocybin": psilocybin, "body_image": body_image}[sys.argv[1]](sys.argv[2])
