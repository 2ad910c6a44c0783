"""Sheets as clinicians type them, in which a plain reading would give a plausible wrong number."""

from sheets import question, quietly

ACROSS = "Study,n_e,mean_e,sd_e,n_c,mean_c,sd_c"
ABEL, AGAIN, CRUZ = "50,22.4,7.3,52,28.1,6.6", "47,21.4,7.1,49,27.4,6.2", "Cruz 2020,41,20.9,5.8,39,26.5,5.1"
BOTH_VISITS = [[24, 31.5, 6.1, 22.4, 7.3], [26, 30.8, 5.9, 28.1, 6.6]]


def lines(*rows):
    return "\n".join(rows) + "\n"


def arms(headers, treated="24,31.5,6.1,22.4,7.3", control="26,30.8,5.9,28.1,6.6"):
    return lines(f"Study,Group,N,{headers}", f"Abel 2019,Yoga,{treated}", f"Abel 2019,Control,{control}")


def answer(sheet, code, choice=0, **keywords):
    note = question(sheet, **keywords).note
    assert note.code == code
    remedy = note.remedies[choice]
    return quietly(sheet, **keywords, **{remedy.keyword: remedy.value})


def doubted(trials):
    return set(trials.checks().query("severity != 'note'")["study"])


def blocks(*outcomes, statistics=("Mean", "SD", "total (n)")):
    return ",".join(
        f"{name} {arm} {own}" for name in outcomes for arm in ("Drug", "Placebo") for own in statistics
    )


def pairs(headers, *names):
    numbers = ("24,22.4,7.3,26,28.1,6.6", "41,26.5,5.1,39,20.9,5.8", "15,27.7,9.4,17,32.3,8.8")
    rows = map(",".join, zip(("Abel", "Cruz", "Diaz"), names, numbers, strict=True))
    return lines(f"Study,{headers},n_e,mean_e,sd_e,n_c,mean_c,sd_c", *rows)
