"""Speed and memory goals, measured side by side with other libraries."""
