"""The words that reviewers use. A new spelling is one more entry here.

Spellings are lower case, without accents, and separated by commas. A spelling of several words is matched
whatever separates them, or with nothing between them.
"""

import re


def _spellings(text: str) -> list[str]:
    return [" ".join(spelling.split()) for spelling in text.split(",")]


HEADER_WORDS: dict[str, dict[str, str]] = {
    "statistic": {
        "mean": "mean, means, m, mn, avg, ave, average, mu, xbar, mittelwert, mw, moyenne, media, promedio",
        "sd": """sd, sds, s, s d, std, stdev, stdv, stddev, st dev, std dev, stand dev, standard dev, sigma,
            standard deviation, standard deviations, std deviation, standardabweichung, ecart type,
            desviacion estandar, desviacion tipica, desvio padrao, dp""",
        "se": "se, sem, s e m, stderr, std err, st err, std error, standard error, standard errors",
        "var": "var, variance, v",
        "spread": """spread, dispersion, variability, variation, error, sd or se, se or sd, sd se, se sd,
            sd sem, sem sd, sd or sem""",
        "x": "x",
        "value": "value, values, score, scores, result, results, y, val, aval",
        "n": """n, sample size, samplesize, group size, arm size, ss, number, num, participants, patients,
            subjects, sample, size, no of, nr of, npts, pts, denominator, nobs, at risk, anzahl""",
        "total": "total, tot, totals",
        "events": """events, event, ev, evt, cases, responders, responder, resp, successes, success, numerator,
            deaths, death, died, dead, pos, count, with event, with events, with outcome""",
        "nonevents": "nonevents, non events, non event, no event, no events, non cases, non responders, neg",
        "r": """r, cor, corr, correl, correlation, rho, correlation coefficient, pearson, test retest""",
        "median": "median, med, mdn, md n, q 2, p 50, mediana",
        "q1": """q 1, q 25, p 25, lq, 25 th, 25 th percentile, 25 percentile, percentile 25, 25 %,
            first quartile, 1 st quartile, lower quartile, quartile 1""",
        "q3": """q 3, q 75, p 75, uq, 75 th, 75 th percentile, 75 percentile, percentile 75, 75 %,
            third quartile, 3 rd quartile, upper quartile, quartile 3""",
        "min": "min, minimum",
        "max": "max, maximum",
        "iqr": "iqr, interquartile range, inter quartile range, quartiles",
        "range": "range",
        "ci": "ci, confidence interval, conf int, conf, cl, confidence limit, confidence limits, ic",
        "low": "low, lower, lo, ll, lb, lwr, l, lci, lcl, ci start",
        "high": "high, upper, hi, up, ul, ub, upr, u, uci, ucl, ci end",
        "ci_level": "ci level, confidence level, conf level",
        "t": "t value, t test, t stat, t statistic, tval, paired t",
        "p": "p, p value, pval, p val",
        "clusters": """clusters, n clusters, number of clusters, no of clusters, randomized units,
            randomised units, units randomized, units randomised""",
        "cluster_size": "cluster size, mean cluster size, average cluster size",
        "icc": "icc, intracluster correlation, intra cluster correlation, intraclass correlation",
        "r_paired": "r paired, crossover correlation, between period correlation",
    },
    "effect": {
        "difference": """md, wmd, mean difference, difference in means, treatment effect, between group,
            between groups, treatment difference, group difference, etd, net change, net difference""",
        "estimate": "te, yi, es, effect, effect size, estimate, effect estimate, giv, giv mean, contrast",
        "smd": """smd, hedges, hedges g, hedge s g, hedges s g, g, cohen, cohens, cohen s d, cohens d,
            cohen d, d, diff smd, standardised mean difference, standardized mean difference,
            std mean difference""",
        "ratio": """rr, or lb, or ub, odds ratio, risk ratio, relative risk, hazard ratio, log or, log rr, log hr,
            ln or, ln rr, ln hr, lor, risk difference, rd""",
    },
    "visit": {
        "baseline": """baseline, base line, base, bl, bsl, bas, pre, pretest, pre test, before, initial,
            start, basal, entry, prior, pra, antes, vorher, avant, preop, preoperative""",
        "followup": """post, pos test, posttest, post test, after, final, fin, end, endpoint, end point,
            endline, eot, eos, exit, last, followup, follow up, follow, fu, fup, post baseline, mid,
            midpoint, interim, short term, medium term, long term, despues, nachher, apres,
            postop, postoperative""",
        "change": """change, changes, changed, chg, chng, cfb, delta, gain, increase, change from baseline,
            change from base, change score, change scores, difference from baseline, post minus pre""",
        "difference": "diff, dif, difference",
        "reduction": "reduction, decrease, loss, fall, decline, improvement",
    },
    "arm": {
        "treatment": """treatment, treatments, treated, treat, trt, tx, tr, ttt, intervention, interventions,
            interv, inter, intv, int, iv, ig, eg, tg, experimental, experiment, exper, expt, exp, active,
            drug, verum, exposed, t, e, i, intervencion, intervencao, tratamiento""",
        "control": """control, controls, ctrl, ctr, ctl, cntrl, cntl, cont, con, cg, c, comparator, comparison,
            comp, placebo, pbo, pla, plac, plc, pcb, sham, nexp, unexposed, untreated, usual care, tau,
            standard care, waitlist, wait list, waiting list, no treatment, kontrolle, controle""",
    },
    "label": {
        "study": """study, studies, trial, studlab, slab, author, authors, first author, article, paper,
            reference, ref, citation, publication, study or subgroup, autyr, studie, estudio, estudo, etude,
            autor, auteur""",
        "year": "year, yr, publication year, pub year, year of publication, jahr, ano, annee",
        "arm": "arm, arms, group, groups, grp, gp, condition, cond, allocation, gruppe, grupo, groupe",
        "role": "role, arm type, group type, arm role",
        "outcome": """outcome, outcomes, outcome measure, outcome measures, variable, parameter, biomarker,
            marker, analyte, dependent variable, dv, param, desfecho, analysis name, analysis number""",
        "scale": """scale, instrument, measure, measures, measurement, questionnaire, tool, test, task""",
        "time": """time, timepoint, time point, timepoints, time points, visit, timing, occasion, wave, phase,
            assessment time, time of assessment, avisit""",
        "duration": "duration, length, period",
        "design": "design",
        "direction": """direction, direction of benefit, direction of improvement, increase decrease, better,
            polarity, reverse, reversed""",
        "higher_is_better": "higher is better, higher better, high is good, high is better, increase is good",
        "lower_is_better": "lower is better, lower better, low is good, low is better, decrease is good",
        "unit": "unit, units",
        "person": "participant, patient, subject, person, pid, usubjid, subjid",
    },
    "mark": {
        "percent": "%, percent, percentage, pct, perc, relative",
        "adjusted": """adjusted, adj, ancova, baseline adjusted, adjusted for baseline, ls, lsm, lsmean,
            least squares, least square""",
        "enrolled": """randomised, randomized, rand, assigned, allocated, enrolled, recruited, started,
            completed, completers""",
        "analysed": "analysed, analyzed, analysis, assessed, evaluated",
        "each": "per arm, per group, each",
        "code": "id, code, no, nr, key, index",
        "name": "name, label, names",
        "kind": "type, description",
        "multi": "multi",
        "versus": "vs, versus, between",
        "proportion": "proportion",
        "filler": """minus, of, the, at, in, for, and, or, to, from, with, by, is, data, raw, reported, observed,
            unadjusted, bound, limit, level, absolute, abs, within, paired, width, de, del, et al""",
    },
    "unit": {
        "": """kg, lbs, cm, mm, mmhg, mm hg, mg dl, mmol l, mmol mol, mg l, g l, g dl, ng ml, pg ml,
            umol l, nmol l, pmol l, iu l, u l, kg m 2, ml kg min, ml min, m s, ms, bpm, kcal, points, seconds,
            minutes, watts, degrees, ml"""
    },
}

WORDS = {
    tuple(spelling.split()): (kind, meaning)
    for kind, meanings in HEADER_WORDS.items()
    for meaning, text in meanings.items()
    for spelling in _spellings(text)
}

# Names with a part that would pass for an arm, a number or a statistic. They are read as one unknown word.
NAMES = re.compile(
    r"(?:v?ldl|hdl)-c|(?:vitamin|vit\.?|hepatitis|cystatin)[ -][b-e]\d*(?![a-z])|c-(?:reactive|peptide)|"
    r"omega[ -][369]|vo2[ _]?max|\d+[ -]?(?:min|minute|m)[ -](?=walk|run|sprint)",
    re.IGNORECASE,
)

# Headers whose words would mislead, as they are spelt out when all of the set are present.
CONVENTIONS: tuple[dict[str, str], ...] = (
    {"ai": "events treatment", "ci": "events control"},
    {"ai": "events treatment", "bi": "nonevents treatment", "di": "nonevents control"},
    {"a": "events treatment", "b": "nonevents treatment", "c": "events control", "d": "nonevents control"},
    {"se": "sd treatment", "sc": "sd control"},
    {"st": "sd treatment", "sc": "sd control"},
    {
        "nst": "events treatment",
        "nft": "nonevents treatment",
        "nsc": "events control",
        "nfc": "nonevents control",
    },
    {"n_controls_exp": "nonevents treatment", "n_controls_nexp": "nonevents control"},
    {"ee": "events treatment", "ec": "events control"},
    {"xt": "events treatment", "xc": "events control", "nt": "n treatment", "nc": "n control"},
)

# What describes the participants or the trial. It is the outcome only if it is given at two visits.
DESCRIPTORS = frozenset(
    _spellings(
        """age, ages, aged, bmi, height, mass, sex, female, females, male, males, women, men, girls, boys,
        dose, dosage, duration, length, sessions, session, sets, reps, frequency, intensity, education,
        years, weeks, months, days, dropout, dropouts, drop, lost, withdrawals, withdrawn, attrition,
        adherence, attendance, compliance, adverse, missing, excluded, screened, pooled, overall, sites,
        centres, centers, studies, quality, rob, bias, pedro, jadad, page, table, figure, assumed"""
    )
)

DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
TIME_UNITS = {
    spelling: unit
    for unit, text in {
        "hour": "hours, hour, hrs, hr, h",
        "day": "days, day, d",
        "week": "weeks, week, wks, wk, w, semanas, wochen, semaines",
        "month": "months, month, mths, mth, mos, mon, mo, m, meses, monate, mois",
        "year": "years, year, yrs, yr, y",
    }.items()
    for spelling in _spellings(text)
}

MISSING = frozenset(
    _spellings(
        """, na, n/a, n.a., n.a, nan, <na>, nat, nr, n/r, n.r., nd, n.d., null, ., .., ..., -, --, ---, ?,
        #n/a, missing, not reported, not available, not applicable, unknown"""
    )
)
YES = frozenset(_spellings("1, yes, y, true, t, x"))
NO = frozenset(_spellings("0, -1, no, n, false, f"))

# Labels of arms, matched on lower-case words.
CONTROL = (
    r"controls?|ctrl|ctr|ctl|cntrl|cont|con|cg|c|comparator|comparison|comp|reference|ref|placebo|pbo|pcb|"
    r"pla|plac|plc|pl|sham|vehicle|saline|untreated|unexposed|none|nothing|tau|cau|uc|soc|wlc?|"
    r"wait(?:ing)? ?list|wait(?:ing)?|(?:usual|standard|routine|conventional) (?:of )?(?:care|treatment|therapy)|"
    r"(?:treatment|care|business) as usual|"
    r"non? ?(?:treatment|treated|intervention|exercise|exercising|training|therapy|contact)|"
    r"kontrolle|kontrollgruppe|controle"
)
TREATMENT = (
    r"treatments?|treated|treat|trt|tx|t|interventions?|int|i|ig|eg|tg|experimental|experiment|exp|e|active|"
    r"verum|exposed|training|exercise|intervencion|intervencao"
)
# "Motor control" and "tight control" are treatments.
CONTROLLED_THINGS = (
    r"motor|postural|glucose|glyca?emic|weight|pain|self|stimulus|pressure|bp|tight|intensive|strict|rate|"
    r"rhythm|cognitive|inhibitory|portion|infection|symptom|impulse|anger|breath|movement|asthma|vector"
)

SUMMARY_ROW = re.compile(
    r"((sub|grand)[ -]?)?(totals?|overall|pooled|summary|average|mean|median|sum|all (studies|trials))"
    r"( (events|effect|estimate|result|mean|n|participants|patients|sample))?\s*(\(.*\))?:?"
    r"|(heterogeneity|test for|(fixed|random|common)[ -]effects?)\b.*",
    re.IGNORECASE,
)
NOTE_ROW = re.compile(
    r"[*†‡§#]|(foot)?notes?\b|n\.?b\b|sources?\b|abbreviations?\b|legend\b|key:|"
    r"(values|data) (are|were)|(extracted|exported|generated|updated|printed|last updated|checked)\b",
    re.IGNORECASE,
)
