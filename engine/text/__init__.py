"""Language, words, embeddings and neighbours."""
