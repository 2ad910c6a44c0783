# Writes moderators.json from moderators.csv: Rscript moderators.R
library(metafor)
arms <- read.csv("moderators.csv")
t <- arms[arms$arm == "treatment", ]
c <- arms[arms$arm == "control", ]
d <- escalc("MD", m1i = t$mean_followup, sd1i = t$sd_followup, n1i = t$n,
            m2i = c$mean_followup, sd2i = c$sd_followup, n2i = c$n, data = t)
tight <- list(threshold = 1e-12, tol = 1e-12, maxiter = 1000)

regressions <- list()
for (mods in list("weeks", "setting", c("weeks", "setting")))
  for (method in c("REML", "ML", "DL", "PM", "HE", "SJ"))
    for (test in c("z", "knha")) {
      f <- rma(yi, vi, mods = reformulate(mods), data = d, method = method, test = test, control = tight)
      regressions[[length(regressions) + 1]] <- list(
        moderators = mods, method = method, test = test, estimate = c(f$beta), se = f$se, p = f$pval,
        tau2 = f$tau2, qm = f$QM, qm_p = f$QMp, qe = f$QE, r2 = f$R2)
    }

parts <- lapply(split(d, d$setting), function(part) rma(yi, vi, data = part, control = tight))
estimate <- sapply(parts, coef)
between <- rma(unname(estimate), sei = sapply(parts, function(f) f$se), method = "FE")
all <- rma(yi, vi, data = d, control = tight)
egger <- regtest(all, model = "lm")
jsonlite::write_json(list(
  regressions = regressions,
  subgroups = list(estimate = unname(estimate), q = between$QE, p = between$QEp),
  egger = list(t = egger$zval, p = egger$pval),
  leave_one_out = list(estimate = leave1out(all)$estimate, cooks_distance = unname(cooks.distance(all)),
                       residual = rstudent(all)$z)
), "moderators.json", auto_unbox = TRUE, digits = 10)
