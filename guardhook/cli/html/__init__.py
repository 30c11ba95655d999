"""The page that `guardhook report` writes. It holds no script and loads nothing."""
