# Writes presets.csv: each program's result for the trials of moderators.csv and counts.csv.
suppressMessages({library(meta); library(metafor)})
settings.meta("RevMan5", quietly = TRUE)

from_meta <- function(m, fixed = FALSE) {
  own <- function(name) m[[paste0(name, if (fixed) ".common" else ".random")]]
  data.frame(k = m$k, estimate = own("TE"), ci_low = own("lower"), ci_high = own("upper"), p = own("pval"),
             tau2 = if (fixed) 0 else m$tau2, q = m$Q, i2 = 100 * m$I2, i2_low = 100 * m$lower.I2,
             i2_high = 100 * m$upper.I2, pi_low = if (fixed) NA else m$lower.predict)
}
from_metafor <- function(m) {
  limits <- confint(m, control = list(tol = 1e-10, tau2.max = 1e6))$random
  data.frame(k = m$k, estimate = c(m$b), ci_low = m$ci.lb, ci_high = m$ci.ub, p = m$pval, tau2 = m$tau2, q = m$QE,
             i2 = m$I2, i2_low = limits[3, 2], i2_high = limits[3, 3], pi_low = predict(m)$pi.lb)
}
reml <- function(...) rma(..., control = list(threshold = 1e-12, maxiter = 1000))
# Hartung-Knapp where tau2 is above 0 and there are more than two trials, on RevMan's own effects.
cochrane <- function(m) {
  used <- is.finite(m$seTE)
  wald <- reml(m$TE[used], sei = m$seTE[used])
  if (wald$tau2 > 0 && wald$k > 2) reml(m$TE[used], sei = m$seTE[used], test = "knha") else wald
}
rows <- list()
record <- function(review, measure, m, effects) {
  results <- list(revman5 = from_meta(m), revman5_fixed = from_meta(m, TRUE), cochrane = from_metafor(cochrane(m)),
                  metafor = from_metafor(reml(effects)))
  for (preset in names(results)) rows[[length(rows) + 1]] <<- cbind(review, measure, preset, results[[preset]])
}

arms <- read.csv("moderators.csv")
for (k in c(14, 3)) for (measure in c("MD", "SMD", "ROM")) {
  a <- head(subset(arms, arm == "treatment"), k); b <- head(subset(arms, arm == "control"), k)
  m <- metacont(a$n, a$mean_followup, a$sd_followup, b$n, b$mean_followup, b$sd_followup, sm = measure,
                method.predict = "HTS")
  effects <- escalc(measure, m1i = a$mean_followup, sd1i = a$sd_followup, n1i = a$n,
                    m2i = b$mean_followup, sd2i = b$sd_followup, n2i = b$n)
  record(k, measure, m, effects)
}
counts <- read.csv("counts.csv")
for (name in unique(counts$review)) for (measure in c("OR", "RR", "RD")) {
  d <- subset(counts, review == name)
  m <- metabin(a, n1, c, n0, data = d, sm = measure, method.predict = "HTS", warn = FALSE)
  record(name, measure, m, escalc(measure, ai = a, n1i = n1, ci = c, n2i = n0, data = d))
}
write.csv(format(do.call(rbind, rows), digits = 10, trim = TRUE), "presets.csv", row.names = FALSE, quote = FALSE)
