"""What calls to outside services share: budgets, the language model and the browser."""
