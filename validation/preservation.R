# Usage: Rscript preservation.R FOLDER NETWORK_TYPE COR_FUNCTION PERMUTATIONS SEED [quick]
# The folder holds first.csv, second.csv and labels.csv, and gets the result as seed_SEED.csv.
suppressMessages(library(WGCNA))
words <- commandArgs(TRUE)
read <- function(name) as.matrix(read.csv(file.path(words[1], name), row.names = 1))
gold_size <- 1000
if (length(words) > 5) {
  # Much of the time goes to the random "gold" module and to collections of garbage. Neither has
  # any bearing on the Z scores of the real modules.
  gold_size <- 20
  unlockBinding("gc", baseenv())
  assign("gc", function(...) matrix(0, 2, 6), baseenv())
}
cohorts <- list(first = list(data = read("first.csv")), second = list(data = read("second.csv")))
times <- system.time(result <- modulePreservation(
  cohorts, list(first = read("labels.csv")[, 1]), networkType = words[2], corFnc = words[3],
  nPermutations = as.numeric(words[4]), randomSeed = as.numeric(words[5]),
  maxGoldModuleSize = gold_size, savePermutedStatistics = FALSE, verbose = 0
)$preservation)
table <- cbind(result$observed[[1]][[2]], result$Z[[1]][[2]][, -1])
write.csv(table, file.path(words[1], paste0("seed_", words[5], ".csv")))
cat(times[["user.self"]] + times[["sys.self"]])
