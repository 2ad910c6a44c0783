# Writes small_studies.csv and small_studies.json: Rscript small_studies.R
library(metafor)
tight <- list(threshold = 1e-12, tol = 1e-12, maxiter = 1000)

# Simulated reviews in which a trial that is not significant is published only some of the time.
review <- function(name, seed, k, effect, tau, published) {
  set.seed(seed)
  n <- 8 + round(rlnorm(20 * k, 3.2, 0.8))
  sd <- function() round(10 * sqrt(rchisq(20 * k, n - 1) / (n - 1)), 2)
  d <- data.frame(review = name, year = sample(1995:2020, 20 * k, TRUE), n = n,
                  m1 = round(50 + rnorm(20 * k, effect, tau) + rnorm(20 * k, 0, 10 / sqrt(n)), 2), s1 = sd(),
                  m0 = round(50 + rnorm(20 * k, 0, 10 / sqrt(n)), 2), s0 = sd(),
                  e1 = rbinom(20 * k, n, plogis(-1.5 + effect / 5)), e0 = rbinom(20 * k, n, plogis(-1.5)))
  z <- sign(effect) * (d$m1 - d$m0) / sqrt((d$s1^2 + d$s0^2) / n)
  head(d[z > 1.96 | runif(20 * k) < published, ], k)
}
all <- rbind(review("lower", 1, 20, -2, 2, 0.15), review("higher", 2, 30, 3, 1, 0.2),
             review("alike", 3, 12, -4, 0, 0.4), review("unbiased", 4, 15, 3, 3, 1))
write.csv(all, "small_studies.csv", row.names = FALSE)

coefficient <- function(f, i = 1) c(coef(summary(f))[i, 1], coef(summary(f))[i, 2], coef(summary(f))[i, 4 + (ncol(coef(summary(f))) == 7)])
answers <- function(d) {
  means <- function(measure) escalc(measure, m1i = m1, sd1i = s1, n1i = n, m2i = m0, sd2i = s0, n2i = n, data = d)
  md <- means("MD"); smd <- means("SMD"); w <- 2 / d$n
  or <- escalc("OR", ai = e1, n1i = n, ci = e0, n2i = n, data = d)
  risk <- (d$e1 + d$e0 + 0.5) / (2 * d$n + 1)
  filled <- function(method) {
    f <- trimfill(rma(yi, vi, data = md, method = method, control = tight))
    list(side = f$side, estimate = c(f$beta), se = f$se, filled = I(sort(f$yi[f$fill])))
  }
  selected <- function(steps) {
    f <- rma(yi, vi, data = md, method = "ML", control = tight)
    s <- selmodel(f, type = "stepfun", steps = steps, alternative = if (f$beta < 0) "less" else "greater")
    list(estimate = c(s$beta), se = s$se, tau2 = s$tau2, weights = I(s$delta[-1]), p = s$LRTp)
  }
  running <- cumul(rma(yi, vi, data = md, control = tight), order = d$year)
  list(
    pustejovsky = coefficient(rma(smd$yi, w, mods = ~ sqrt(w), test = "knha", control = tight), 2),
    peters = coefficient(rma(or$yi, w / (risk * (1 - risk)), mods = ~ I(1 / (2 * d$n)), test = "adhoc", control = tight), 2),
    thompson = coefficient(rma(yi, vi, mods = ~ sqrt(vi), data = md, test = "knha", control = tight), 2),
    trim_and_fill = sapply(c("REML", "DL", "FE"), filled, simplify = FALSE),
    pet = coefficient(lm(yi ~ sqrt(vi), weights = 1 / vi, data = md)),
    peese = coefficient(lm(yi ~ vi, weights = 1 / vi, data = md)),
    smd_pet = coefficient(lm(smd$yi ~ sqrt(w), weights = 1 / w)),
    selection = selected(0.025),
    two_steps = selected(c(0.01, 0.1)),
    cumulative = list(estimate = running$estimate, se = running$se, i2 = running$I2)
  )
}
jsonlite::write_json(lapply(split(all, all$review), answers), "small_studies.json", auto_unbox = TRUE, digits = I(9))
