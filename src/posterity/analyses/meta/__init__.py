"""Meta-analysis: a hierarchy of studies, with the pooled effect as the headline."""
