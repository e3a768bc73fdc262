"""What topics are about: their words, names, examples, nets and maps."""
