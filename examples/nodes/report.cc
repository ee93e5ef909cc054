#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "examples/nodes/outputs.h"

namespace examples {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Node classification</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
figure { display: inline-block; margin: 0 1rem 1rem 0; max-width: 100% }
svg { width: 29rem; max-width: 100%; font-size: 12px }
.scroll { overflow-x: auto }
table { border-collapse: collapse }
th, td { padding: .3rem .7rem; text-align: right; border: 1px solid #ddd }
th { max-width: 14rem; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
th[scope=row] { text-align: left }
</style>
)";

// Past this many classes, the table keeps only its precision and recall.
constexpr int64_t kMostColumns = 100;

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text)
    html +=
        !std::string_view("&<>\"'").contains(c) ? std::string(1, c) : fmt::format("&#{};", int{c});
  return html;
}

struct Curve {
  std::string_view name;
  std::string_view colour;
  const std::vector<float>& values;
};

std::string chart(std::string_view title, const Run& run, const std::vector<Curve>& curves) {
  constexpr double kLeft = 44, kRight = 440, kTop = 12, kBottom = 232;
  constexpr int kTicks = 4;
  double highest = 1;
  for (const Curve& curve : curves) {
    for (const float value : curve.values) highest = std::max<double>(highest, std::ceil(value));
  }
  const auto last = static_cast<double>(std::max<int64_t>(run.epochs(), 1));
  const auto x = [&](int64_t epoch) {
    return std::lerp(kLeft, kRight, static_cast<double>(epoch) / last);
  };
  const auto y = [&](double value) { return std::lerp(kBottom, kTop, value / highest); };

  std::string caption = fmt::format("<b>{}</b>", title);
  std::string svg;
  for (int tick = 0; tick <= kTicks; ++tick) {
    const double value = highest * tick / kTicks;
    const int64_t epoch = run.epochs() * tick / kTicks;
    svg += fmt::format(
        R"(<path d="M{0} {2:.1f}H{1}" stroke="#e4e4e4"/><text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3:g}</text>)",
        kLeft, kRight, y(value), value);
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(epoch),
                       kBottom + 16, epoch);
  }
  svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">epoch</text>)",
                     (kLeft + kRight) / 2, kBottom + 32);
  svg += fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#777" stroke-dasharray="4"/>)",
                     x(run.best_epoch()), kTop, kBottom);
  for (const Curve& curve : curves) {
    caption += fmt::format(R"( &ensp;<span style="color: {}">&#9644; {}</span>)", curve.colour,
                           curve.name);
    svg += fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="1.5" points=")",
                       curve.colour);
    for (int64_t epoch = 1; const float value : curve.values)
      svg += fmt::format("{:.1f},{:.1f} ", x(epoch++), y(value));
    svg += "\"/>";
  }
  return fmt::format(
      "<figure><figcaption>{}</figcaption><svg viewBox=\"0 0 460 270\" role=\"img\" "
      "aria-label=\"{}\">{}</svg></figure>\n",
      caption, title, svg);
}

std::string table(const std::vector<std::string>& classes, const Confusion& confusion) {
  const int64_t columns = std::ssize(classes) <= kMostColumns ? std::ssize(classes) : 0;
  std::string html = "<div class=\"scroll\"><table>\n<tr><td>";
  for (int64_t guess = 0; guess < columns; ++guess)
    html += fmt::format(R"(<th title="{0}">{0})", escaped(classes[guess]));
  html += "<th>Nodes<th>Precision<th>Recall\n";
  for (int64_t truth = 0; truth < std::ssize(classes); ++truth) {
    html += fmt::format(R"(<tr><th scope="row" title="{0}">{0})", escaped(classes[truth]));
    for (int64_t guess = 0; guess < columns; ++guess) {
      const int64_t count = confusion.count(truth, guess);
      html += fmt::format(R"css(<td style="background: rgb({} / {}%)">{})css",
                          truth == guess ? "0 114 178" : "213 94 0",
                          55 * count / std::max<int64_t>(1, confusion.nodes_of(truth)), count);
    }
    html += fmt::format("<td>{}<td>{}<td>{}\n", confusion.nodes_of(truth),
                        confusion.precision(truth), confusion.recall(truth));
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string report_html(const Run& run, const Confusion& confusion) {
  constexpr std::string_view kBlue = "#0072b2", kOrange = "#d55e00";
  std::string html = fmt::format(
      "{}<h1>Node classification</h1>\n<p>Model: {}. It trained for {} epochs, and epoch {}, the "
      "dashed line, is kept for its lowest validation loss.\n",
      kHead, escaped(run.model), run.epochs(), run.best_epoch());
  html += "<h2>Learning curves</h2>\n";
  html += chart("Loss", run,
                {{"training, with dropout", kBlue, run.losses},
                 {"validation", kOrange, run.validation_losses}});
  html += chart("Accuracy", run, {{"validation", kOrange, run.validation_accuracies}});
  if (std::isnan(confusion.accuracy()))
    return html + "<p>No node has a label to test against.\n</html>\n";
  html += fmt::format(
      "<h2>Test accuracy: {:.3f}</h2>\n<p>Each row is a true class, and each column a predicted "
      "one.\n",
      confusion.accuracy());
  return html + table(run.schema.classes, confusion) + "</html>\n";
}

}  // namespace examples
