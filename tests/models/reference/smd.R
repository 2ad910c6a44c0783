# Rscript smd.R, in this folder. Writes metafor's standardised mean differences at follow-up.
library(metafor)
rows <- lapply(c("iron", "folate", "sleep_apnea", "hypertension"), function(name) {
  arms <- read.csv(sprintf("../../../src/pseudoipd/trials/data/%s.csv", name))
  t <- arms[arms$arm == "treatment", ]
  c <- arms[arms$arm == "control", ]
  g <- escalc("SMD", m1i = t$mean_followup, sd1i = t$sd_followup, n1i = t$n,
              m2i = c$mean_followup, sd2i = c$sd_followup, n2i = c$n)
  data.frame(dataset = name, study = t$study, estimate = as.numeric(g$yi), variance = g$vi)
})
write.csv(do.call(rbind, rows), "smd.csv", row.names = FALSE, quote = FALSE)
