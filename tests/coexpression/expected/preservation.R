# Run from the repository root, after make.R: Rscript tests/coexpression/expected/preservation.R
suppressMessages(library(WGCNA))
here <- function(name) file.path("tests/coexpression/expected", name)
all <- as.matrix(read.csv("data/leukemia/expression.csv.gz", row.names = 1))
genes <- all[, seq(1, 12625, 18)]
labels <- read.csv(here("labels.csv"))$unsigned
modules <- as.character(1:max(labels))
preserved <- function(data, ...) {
  halves <- list(first = list(data = data[c(TRUE, FALSE), ]), second = list(data = data[c(FALSE, TRUE), ]))
  modulePreservation(
    halves, list(first = labels), maxGoldModuleSize = 200, savePermutedStatistics = FALSE,
    verbose = 0, ...
  )$preservation
}

# R names the last three after the kind of correlation, so all seven are taken by position.
observed <- function(setting, data = genes, ...) {
  table <- preserved(data, nPermutations = 2, ...)$observed[[1]][[2]][modules, c(7, 8, 5, 6, 10, 11, 13)]
  names(table) <- c("meanCor", "meanAdj", "propVarExpl", "meanKME", "cor.kIM", "cor.kME", "cor.cor")
  cbind(setting, module = modules, signif(table, 12))
}
with_holes <- genes
with_holes[seq(1, length(genes), 97)] <- NA
write.csv(rbind(
  observed("unsigned"),
  observed("signed", networkType = "signed"),
  observed("hybrid", networkType = "signed hybrid"),
  observed("bicor", corFnc = "bicor"),
  observed("spearman", corOptions = "use = 'p', method = 'spearman'"),
  observed("holes", with_holes)
), here("preservation_observed.csv"), row.names = FALSE)

# Only the grey genes are more than `maxModuleSize`.
scores <- function(seed) {
  result <- preserved(genes, nPermutations = 50, maxModuleSize = max(table(labels)[-1]), randomSeed = seed)
  table <- result$Z[[1]][[2]][modules, c("Zdensity.pres", "Zconnectivity.pres", "Zsummary.pres")]
  names(table) <- c("z_density", "z_connectivity", "z_summary")
  cbind(seed, module = modules, signif(table, 4))
}
write.csv(do.call(rbind, lapply(1:3, scores)), here("preservation_z.csv"), row.names = FALSE)
