// Draws each chart when it comes near the screen, so that 250 topics open at once.
const charts = [...document.querySelectorAll(".chart")];

function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const style = getComputedStyle(document.body);
  const line = style.getPropertyValue("--line");
  const spacing = { automargin: true, ticklabelstandoff: 6, title: { standoff: 14 } };
  const axis = { gridcolor: line, zerolinecolor: line, ...spacing };
  layout.template = { layout: { xaxis: axis, yaxis: axis } };
  layout.font = { color: style.color, family: style.fontFamily };
  layout.hoverlabel = { ...layout.hoverlabel, bgcolor: style.backgroundColor, font: layout.font };
  layout.paper_bgcolor = layout.plot_bgcolor = "rgba(0,0,0,0)";
  layout.margin = { l: 0, r: 10, t: 10, b: 0 };
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
  const frame = chart.parentElement;
  frame.classList.toggle("scrolls", frame.scrollWidth > frame.clientWidth);
  chart.on("plotly_click", ({ points }) => {
    const cards = chart.closest("[data-cards]")?.dataset.cards;
    const card = document.getElementById(`${cards}${points[0].customdata}`) ?? chart.closest("article");
    if (!card) return;
    location.hash = card.id;
    card.scrollIntoView();
  });
}

const watcher = new IntersectionObserver(
  (entries) => entries.forEach((e) => e.isIntersecting && !e.target.data && draw(e.target)),
  { rootMargin: "800px" },
);
charts.forEach((chart) => watcher.observe(chart));

const redraw = () => charts.filter((chart) => chart.data).forEach(draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
addEventListener("beforeprint", () => charts.filter((c) => !c.closest("details:not([open])")).forEach(draw));
