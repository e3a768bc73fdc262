"""The operators that give exact zeros: projection onto the simplex, and two proximal steps."""

import torch
from torch import Tensor


def project_to_simplex(rows: Tensor) -> Tensor:
    """The nearest distribution to each row, also known as sparsemax."""
    with torch.no_grad():
        ranks = torch.arange(1, rows.shape[1] + 1, device=rows.device)
        descending = rows.sort(dim=1, descending=True).values
        # The threshold that would fit if just the top j stayed; the true one is the largest.
        thresholds = (descending.cumsum(dim=1) - 1) / ranks
        kept = rows > thresholds.amax(dim=1, keepdim=True)
    # Found again from the kept entries, so that the gradient need not pass through the sort.
    threshold = ((rows * kept).sum(dim=1, keepdim=True) - 1) / kept.sum(dim=1, keepdim=True)
    return torch.relu(rows - threshold) * kept


def soft_threshold(codes: Tensor, penalty: float) -> Tensor:
    """The proximal operator of the lasso, for codes that may not be negative."""
    return torch.relu(codes - penalty)


def group_norms(codes: Tensor, rows: Tensor, texts: int) -> Tensor:
    """Texts x topics: the length of each topic's column among a text's word codes."""
    squares = codes.new_zeros((texts, codes.shape[1])).index_add(0, rows, codes.square())
    return (squares + 1e-20).sqrt()  # the root has no gradient at zero


def group_shrink(codes: Tensor, rows: Tensor, penalties: Tensor) -> Tensor:
    """The proximal operator of the group lasso, given a penalty for each text.

    Applied after `soft_threshold`, it is that of the sparse group lasso.
    """
    norms = group_norms(codes, rows, len(penalties))
    return codes * (torch.relu(norms - penalties[:, None]) / norms).index_select(0, rows)
