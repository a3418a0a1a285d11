# Regenerates ashr_reference.csv: Rscript ashr_reference.R, with ashr 2.2.
set.seed(1)
n <- 300
se <- signif(exp(rnorm(n, 0, 0.4)), 3)
estimate <- signif(ifelse(runif(n) < 0.6, 0, 2 * rt(n, 3)) + se * rnorm(n), 4)
fit <- ashr::ash(estimate, se, mixcompdist = "normal", control = list(convtol.sqp = 1e-12))
found <- signif(fit$result[c("PosteriorMean", "PosteriorSD", "lfdr", "lfsr", "qvalue")], 7)
write.csv(cbind(estimate, se, found), "ashr_reference.csv", row.names = FALSE, quote = FALSE)
