# Run from the repository root: Rscript tests/coexpression/expected/defaults.R
suppressMessages(library(WGCNA))
all <- as.matrix(read.csv("data/leukemia/expression.csv.gz", row.names = 1))
genes <- all[, seq(3, 12625, 14)][, 1:900]
halves <- list(list(data = genes[seq(1, 128, 2), ]), list(data = genes[seq(2, 128, 2), ]))
# Without numericLabels the modules are the same, but two of one size may swap colours.
colours <- function(f, ...) labels2colors(f(..., numericLabels = TRUE)$colors)
labels <- data.frame(
  plain = colours(blockwiseModules, genes),
  moved = colours(blockwiseModules, genes, power = 4, minModuleSize = 8, reassignThreshold = 0.01),
  signed = colours(blockwiseModules, genes, power = 10, networkType = "signed", minModuleSize = 8),
  consensus = colours(
    blockwiseConsensusModules, halves, saveIndividualTOMs = FALSE, useDiskCache = FALSE, verbose = 0
  )
)
write.csv(labels, "tests/coexpression/expected/defaults.csv", row.names = FALSE, quote = FALSE)
