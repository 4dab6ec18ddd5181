# Usage: Rscript wgcna.R OUTPUT SETTINGS TABLE [TABLE ...]
# SETTINGS is "plain" for R's defaults, or "POWER,NETWORK_TYPE,COR_TYPE" for those of the tutorial.
# Several tables give a consensus. All the genes are one block.
suppressMessages(library(WGCNA))
words <- commandArgs(TRUE)
tables <- lapply(words[-(1:2)], function(path) as.matrix(data.table::fread(path, header = TRUE)[, -1]))
options <- list(maxBlockSize = ncol(tables[[1]]), numericLabels = TRUE, nThreads = 2, verbose = 0)
if (words[2] != "plain") {
  given <- strsplit(words[2], ",")[[1]]
  options <- c(options, list(
    power = as.numeric(given[1]), networkType = given[2], corType = given[3], TOMType = "unsigned",
    minModuleSize = 30, mergeCutHeight = 0.25, reassignThreshold = 0, pamRespectsDendro = FALSE
  ))
}
search <- function(...) {
  if (length(tables) == 1) {
    return(blockwiseModules(tables[[1]], ...))
  }
  cohorts <- lapply(tables, function(table) list(data = table))
  blockwiseConsensusModules(cohorts, saveIndividualTOMs = FALSE, useDiskCache = FALSE, ...)
}
seconds <- system.time(found <- do.call(search, options))[["elapsed"]]
writeLines(as.character(found$colors), words[1])
# The seconds and the peak megabytes, for the benchmark.
status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status") else "VmHWM: NaN"
cat("", seconds, as.numeric(strsplit(grep("VmHWM", status, value = TRUE), "\\s+")[[1]][2]) * 1.024e-3)
