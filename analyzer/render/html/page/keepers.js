// What a tensor is, and who keeps it.
import { html } from "./dom.js";
import { sizeText } from "./format.js";

const SHOWN_KEEPERS = 5;

/**
 * Empty where nothing is known.
 * @param {import("./types").Tensor} tensor
 */
export function tensorText(tensor) {
  const { dtype, shape, operator, module_path: path, module_class: kind } = tensor;
  const model = path && /^\d/.test(path) ? `${tensor.model_name}.` : "";
  const what = [dtype, shape && `[${shape.join(", ")}]`].filter(Boolean).join(" ");
  const where = path ? `${model}${path} (${kind})` : kind;
  const source = [operator && `from ${operator}`, where && `in ${where}`].filter(Boolean).join(" ");
  return [what, source].filter(Boolean).join(", ");
}

/** @param {import("./types").Keeper[] | null} keepers @param {string} title */
export function keepersView(keepers, title) {
  const shown = (keepers || []).filter(
    ({ bytes }, index, [first]) => index < SHOWN_KEEPERS && bytes >= first.bytes / 100
  );
  return (
    shown.length > 0 &&
    html(
      "div",
      { class: "keepers" },
      html("b", {}, title),
      ...shown.map(({ text, bytes }) =>
        html("div", {}, html("span", { class: "size" }, sizeText(bytes)), html("bdi", {}, text))
      )
    )
  );
}
