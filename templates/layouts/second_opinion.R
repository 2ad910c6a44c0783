# Run it with Rscript, or with Source in RStudio. It needs no other file.
#
# Each analysis below holds its completed data: assumed values are filled in, several arms of one role are
# combined, and means are reversed where a scale runs the other way. R pools them again, and the last table sets
# its estimates beside pseudoipd's. Ratios are logarithms. Intervals are compared only where metafor has the same
# rule; it has no Kenward-Roger interval. Mixed logistic models also need lme4.

suppressPackageStartupMessages({
  library(metafor)
  library(nlme)
})
set.seed(1)
PRECISE <- list(threshold = 1e-9, tol = 1e-10, maxiter = 1000, stepadj = 0.5)

# People whose means, SDs and correlation are exactly those of each arm. Any such people give the same fit.
pseudo_ipd <- function(arms) {
  do.call(rbind, lapply(split(arms, seq_len(nrow(arms))), function(arm) {
    first <- drop(scale(rnorm(round(arm$n))))
    people <- data.frame(study = arm$study, treated = arm$treated, followup = arm$mean_followup + arm$sd_followup * first)
    if (isTRUE(is.finite(arm$mean_baseline + arm$sd_baseline + arm$r))) {
      unrelated <- drop(scale(resid(lm(rnorm(length(first)) ~ first))))
      people$baseline <- arm$mean_baseline + arm$sd_baseline * (arm$r * first + sqrt(1 - arm$r^2) * unrelated)
    }
    people
  }))
}

one_stage <- function(arms, study, variance, covariance, method, random_treatment, loglik) {
  people <- pseudo_ipd(arms)
  people$study <- factor(people$study)
  people$treated <- people$treated - 0.5
  people$arm <- interaction(people$study, people$treated)
  adjusted <- !is.null(people$baseline)
  if (adjusted) people$centred <- people$baseline - ave(people$baseline, people$study)
  separate <- study == "stratified" && nlevels(people$study) > 1
  fixed <- if (separate) c("0", "treated", "study", if (adjusted) "study:centred") else c("treated", if (adjusted) "centred")
  random <- c(if (study == "random") c("1", if (adjusted) "centred"), if (random_treatment) "treated")
  shared <- switch(variance, study = if (nlevels(people$study) > 1) "study", arm = "arm", group = "treated")
  weights <- if (!is.null(shared)) varIdent(form = as.formula(paste("~ 1 |", shared)))
  if (is.null(random)) {
    return(coef(gls(reformulate(fixed, "followup"), people, weights = weights, method = method))[["treated"]])
  }
  structure <- (if (covariance == "diagonal") pdDiag else pdLogChol)(reformulate(random, intercept = study == "random"))
  # The likelihood can have several maxima, so the better of nlme's two optimisers is taken.
  fits <- lapply(c("nlminb", "optim"), function(optimiser) {
    control <- lmeControl(opt = optimiser, maxIter = 500, msMaxIter = 1000, msMaxEval = 5000, returnObject = TRUE, apVar = FALSE)
    try(lme(reformulate(fixed, "followup"), people, list(study = structure), weights = weights, method = method, control = control), TRUE)
  })
  reached <- vapply(fits, function(fit) if (inherits(fit, "lme")) fit$logLik else -Inf, 0)
  if (max(reached) < loglik - 1e-3) {
    cat(analysis, ": nlme stopped at a log-likelihood of ", max(reached), ", below pseudoipd's ", loglik, ".\n", sep = "")
  }
  if (is.finite(max(reached))) fixef(fits[[which.max(reached)]])[["treated"]] else NaN
}

# One trial's difference, treatment minus control, and its variance. Its two arms come control first.
trial_effect <- function(arms, route, measure, standardiser, revman) {
  n <- arms$n
  pooled <- function(visit) sqrt(weighted.mean(arms[[paste0("sd_", visit)]]^2, n - 1))
  if (route == "ancova") {
    fit <- lm(followup ~ treated + baseline, pseudo_ipd(arms))
    effect <- c(coef(fit)[["treated"]], vcov(fit)["treated", "treated"])
  } else {
    means <- arms[[paste0("mean_", route)]]
    sds <- if (measure == "SMD") rep(pooled(route), 2) else arms[[paste0("sd_", route)]]
    sign <- if (measure == "ROM") sign(means[1]) else 1 # a reversed scale
    found <- escalc(if (measure == "ROM") "ROM" else "MD", correct = FALSE,
                    m1i = sign * means[2], sd1i = sds[2], n1i = n[2], m2i = sign * means[1], sd2i = sds[1], n2i = n[1])
    effect <- c(sign * found$yi, found$vi)
  }
  if (measure != "SMD") return(effect)
  df <- sum(n) - 2
  correction <- if (revman) 1 - 3 / (4 * df - 1) else exp(lgamma(df / 2) - lgamma((df - 1) / 2)) / sqrt(df / 2)
  g <- correction * effect[1] / pooled(standardiser)
  c(g, effect[2] / pooled(standardiser)^2 + g^2 / (2 * (sum(n) - 3.94 * revman)))
}

# The route "given" takes pseudoipd's own effect and variance. That is so for an effect that was published, for one
# that allows for medians, clusters or a cross-over, and for an adjusted ratio of means.
trial_effects <- function(arms, trials, measure, revman) {
  for (k in which(trials$route != "given")) {
    own <- arms[arms$study == trials$study[k], ]
    trials[k, c("yi", "vi")] <- trial_effect(own, trials$route[k], measure, trials$standardiser[k], revman)
  }
  trials
}

count_effects <- function(tables, measure, revman) {
  effects <- escalc(measure, ai = ai, n1i = n1i, ci = ci, n2i = n2i, data = tables)
  if (revman && measure == "RD") effects$yi <- with(tables, ai / n1i - ci / n2i)
  effects
}

mantel_haenszel <- function(tables, measure, revman) {
  half <- if (revman && measure != "RD") 0.5 else 0
  coef(rma.mh(ai = ai, n1i = n1i, ci = ci, n2i = n2i, data = tables, measure = measure,
              add = c(0.5, half), to = c("only0", "only0"), drop00 = c(FALSE, FALSE)))[[1]]
}

# RevMan takes DerSimonian and Laird's Q about the Mantel-Haenszel estimate.
revman_tau2 <- function(tables, effects, measure) {
  weight <- 1 / effects$vi
  q <- sum(weight * (effects$yi - mantel_haenszel(tables, measure, TRUE))^2)
  max(0, (q - length(weight) + 1) / (sum(weight) - sum(weight^2) / sum(weight)))
}

peto <- function(tables) coef(rma.peto(ai = ai, n1i = n1i, ci = ci, n2i = n2i, data = tables))[[1]]

by_arm <- function(tables) {
  with(tables, data.frame(study = factor(rep(study, 2)), treated = rep(c(0.5, -0.5), each = length(study)),
                          events = c(ai, ci), others = c(n1i - ai, n2i - ci)))
}

common <- function(tables) {
  terms <- c("treated", if (nrow(tables) > 1) "study")
  coef(glm(reformulate(terms, "cbind(events, others)"), binomial, by_arm(tables)))[["treated"]]
}

bivariate <- function(tables) {
  arms <- by_arm(tables)
  half <- 0.5 * ave(arms$events * arms$others == 0, arms$study, FUN = any)
  arms <- escalc("PLO", xi = events + half, mi = others + half, data = arms, add = 0)
  coef(rma.mv(yi, vi, mods = ~ treated, random = ~ factor(treated) | study, struct = "UN", data = arms))[["treated"]]
}

mixed_logistic <- function(tables, model, nodes) {
  terms <- if (model == "stratified") "study + (0 + treated | study)" else "(treated | study)"
  control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-11, calc.derivs = FALSE, check.conv.singular = "ignore")
  formula <- as.formula(paste("cbind(events, others) ~ treated +", terms))
  lme4::fixef(lme4::glmer(formula, by_arm(tables), binomial, control = control, nAGQ = nodes))[["treated"]]
}

# With no tau_scale, the prior on tau is Jeffreys'. Given tau, the effect's posterior is normal.
posterior_median <- function(effects, tau_scale = NA, effect_mean = 0, effect_sd = Inf) {
  steps <- sqrt(median(effects$vi)) * exp(seq(-12, 12, length.out = 4001))
  given <- vapply(steps, function(tau) {
    weight <- c(1 / (effects$vi + tau^2), 1 / effect_sd^2)
    y <- c(effects$yi, effect_mean)
    own <- head(weight, -1)
    centre <- weighted.mean(y, weight)
    prior <- if (is.na(tau_scale)) log(tau) + log(sum(own^2)) / 2 else -(tau / tau_scale)^2 / 2
    c(centre, sum(weight)^-0.5, prior + log(tau) + (sum(log(own)) - log(sum(weight)) - sum(weight * (y - centre)^2)) / 2)
  }, numeric(3))
  mass <- exp(given[3, ] - max(given[3, ]))
  below <- function(x) weighted.mean(pnorm(x, given[1, ], given[2, ]), mass) - 0.5
  uniroot(below, range(effects$yi, effect_mean) + c(-1, 1), tol = 1e-12)$root
}

results <- data.frame()

# Two numbers agree if they are within a hundredth of the standard error.
compare <- function(analysis, fit, estimate, se, ci = NULL, remark = "") {
  theirs <- if (is.numeric(fit)) fit else c(coef(fit)[[1]], if (!is.null(ci)) c(fit$ci.lb, fit$ci.ub))
  ours <- c(estimate, ci)
  results <<- rbind(results, data.frame(
    analysis, quantity = head(c("estimate", "lower limit", "upper limit"), length(ours)),
    pseudoipd = ours, R = theirs, agree = abs(ours - theirs) <= se / 100
  ))
  if (nzchar(remark)) cat(analysis, ": ", remark, "\n", sep = "")
}

not_repeated <- function(analysis, reason) cat(analysis, ": not repeated. ", reason, "\n", sep = "")

summarise <- function() {
  print(results, digits = 6, row.names = FALSE)
  cat(sum(results$agree, na.rm = TRUE), "of", nrow(results), "numbers agree, to within a hundredth of the standard error.\n")
}
