"""Online Naive Bayes for event pipelines."""
