// Whole answers, each with a box to tick. A click on a text asks for its explanation.

export default function ({ data, parentElement, setStateValue }) {
  const kept = parentElement.querySelector(".pith-list");
  const content = JSON.stringify(data);
  if (kept?.content === content) return;
  // Ticks outlast any redrawing but one that follows this tab's own change.
  const state = kept?.state.turn === data.turn ? kept.state : { turn: data.turn, ticked: [] };
  const list = element("div", { class: "pith-cards pith-list", role: "list" });
  const boxes = data.answers.map(({ row }) => tickBox(`Tick row ${row + 1}`, [row]));
  const all = tickBox("Tick all of these", data.answers.map(({ row }) => row));

  function tickBox(label, rows) {
    const onchange = ({ target }) => {
      const others = state.ticked.filter((row) => !rows.includes(row));
      tell({ ticked: target.checked ? [...others, ...rows] : others });
    };
    return element("input", { type: "checkbox", "aria-label": label, onchange });
  }

  function tell(change) {
    setStateValue("chosen", { ...Object.assign(state, change) });
    show();
  }

  function show() {
    data.answers.forEach(({ row }, place) => {
      boxes[place].checked = state.ticked.includes(row);
      boxes[place].parentElement.setAttribute("aria-current", row === state.opened);
    });
    all.checked = boxes.every((box) => box.checked);
  }

  const chip = (topic) =>
    element("span", { class: topic.colour ? "chip on" : "chip", ...coloured(topic) }, topic.name);
  const heading = (words) => element("span", { class: "aside", style: "text-align:start" }, words);
  const confidence = element("span", { class: "aside" }, "Confidence");
  list.append(
    element("div", { class: "answer head" }, all, heading("Text"), heading("Topics"), confidence),
    ...data.answers.map((answer, place) =>
      element(
        "div",
        { class: "answer", role: "listitem" },
        boxes[place],
        element(
          "button",
          { class: "open", onclick: () => tell({ opened: answer.row }) },
          element("p", { class: "text", dir: "auto" }, answer.text || " "),
          answer.about && element("span", { class: "aside" }, answer.about),
        ),
        element("div", { class: "chips" }, ...answer.topics.map(chip)),
        element("span", { class: "aside" }, answer.confidence),
        element(
          "span",
          { class: "aside" },
          answer.count > 1 ? counted(answer.count, "row") : `Row ${answer.row + 1}`,
        ),
      ),
    ),
  );
  Object.assign(list, { content, state, first: data.answers[0]?.row });
  const scrolled = kept?.first === list.first ? kept.scrollTop : 0;
  kept ? kept.replaceWith(list) : parentElement.append(list);
  list.scrollTop = scrolled;
  show();
}
