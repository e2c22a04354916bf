"""What is worked out for each token before parsing: text, regular expressions, time stamps and `feature`s."""
