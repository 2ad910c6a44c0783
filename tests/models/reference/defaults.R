# Writes defaults.json: answers for the default tests of moderators, and for models compared by ML.
suppressMessages({library(metafor); library(nlme)})
arms <- read.csv("moderators.csv")
a <- subset(arms, arm == "treatment"); b <- subset(arms, arm == "control")

several <- list()
for (effect in c("followup", "baseline")) for (moderators in list("setting", c("weeks", "setting"))) {
  own <- function(side, statistic) side[[paste0(statistic, "_", effect)]]
  d <- escalc("MD", m1i = own(a, "mean"), sd1i = own(a, "sd"), n1i = a$n,
              m2i = own(b, "mean"), sd2i = own(b, "sd"), n2i = b$n, data = a)
  m <- rma(yi, vi, mods = reformulate(moderators), data = d, test = "adhoc", control = list(threshold = 1e-12))
  several[[length(several) + 1]] <- list(effect = effect, moderators = moderators, f = m$QM, p = m$QMp)
}

# A natural spline with these knots spans the same curves as a restricted cubic one.
d <- escalc("MD", m1i = a$mean_followup, sd1i = a$sd_followup, n1i = a$n,
            m2i = b$mean_followup, sd2i = b$sd_followup, n2i = b$n, data = a)
basis <- function(x) splines::ns(x, knots = 20, Boundary.knots = c(10, 40))
m <- rma(yi, vi, mods = ~ basis(weeks), data = d, test = "knha", control = list(threshold = 1e-12))
band <- predict(m, unclass(basis(seq(min(d$weeks), max(d$weeks), length.out = 41)))[c(1, 21, 41), ] + 0)
spline <- list(p = m$QMp, estimate = band$pred, ci_low = band$ci.lb)

# People with exactly the summaries of the first six trials.
set.seed(1)
people <- do.call(rbind, lapply(1:12, function(i) with(arms[i, ], {
  covariance <- matrix(c(1, r, r, 1), 2) * outer(c(sd_baseline, sd_followup), c(sd_baseline, sd_followup))
  z <- MASS::mvrnorm(n, c(mean_baseline, mean_followup), covariance, empirical = TRUE)
  data.frame(study, x = as.numeric(arm == "treatment"), baseline = z[, 1], y = z[, 2])
})))
means <- tapply(people$baseline, people$study, mean)
people <- transform(people, xc = x - 0.5, b = baseline - means[study], m = (means - mean(means))[study])
people$xcb <- people$xc * people$b
aic <- function(fixed, random) AIC(lme(fixed, people, list(study = pdDiag(random)), method = "ML",
                                       weights = varIdent(form = ~ 1 | study)))
aics <- c(aic(y ~ 0 + study + study:b + x, ~ 0 + xc), aic(y ~ b + x, ~ 1 + xc + b),
          aic(y ~ 0 + study + study:b + x + I(x * b) + I(x * m), ~ 0 + xc + xcb),
          aic(y ~ b + x + m + I(x * b) + I(x * m), ~ 1 + xc + b + xcb))
jsonlite::write_json(list(several = several, spline = spline, aic = aics), "defaults.json", auto_unbox = TRUE, digits = NA)
