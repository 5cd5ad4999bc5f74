"""SQL typed by a person or an assistant: guarded, unprivileged and audited."""
