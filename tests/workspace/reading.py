import numpy as np


def topic_of(view, theme):
    """The id of the topic that holds most of a planted theme's rows."""
    planted = np.array(view.cells.column(4).to_pylist()) == theme
    return int(view.coding.ids[np.bincount(view.coding.main[planted]).argmax()])


def rows_by_id(coding):
    return {topic.id: set(coding.rows_of(k).tolist()) for k, topic in enumerate(coding.topics)}


def verdicts(coding):
    """For each row, all that an export says of it."""
    members, weights = coding.members.toarray(), coding.weights.toarray()
    main = np.where(coding.main < 0, 0, coding.ids[coding.main])
    return [
        (main[r], coding.status[r], coding.confidence[r], *members[r], *weights[r])
        for r in range(len(main))
    ]
