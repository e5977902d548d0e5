"""Networks. They are served with numpy: only training imports torch."""
