"""What `import nextword` gives."""
