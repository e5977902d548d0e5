"""The public face: `train`, `load` and `LanguageModel`, and beside them what an application builds on."""
