// The form that sets up an election, for watching or for checking. It offers only what fits together.

import { facts, html } from "#common/dom.js";
import { count } from "#common/words.js";
import { amend, current, faultKinds, go } from "#lab/address.js";
import { describe, pack, uploadIn } from "#lab/api.js";
import { choice, entry, filePicker, option, orders, pair } from "#lab/fields.js";

/** @import { Changes } from "#lab/address.js" */
/** @import { Algorithm, Catalogue, Described, Family, Offers } from "#lab/types.js" */

/** What belongs to one network and one arrangement of ids, and would be wrong in another. */
const particular = Object.fromEntries(
  [...faultKinds, "step", "succession", "candidates"].map((key) => [key, undefined]),
);

export class Setup {
  /**
   * @param {Catalogue} catalogue
   * @param {URLSearchParams} address
   * @param {Described | undefined} file what the server made of the address's file
   */
  constructor(catalogue, address, file) {
    this.catalogue = catalogue;
    this.address = address;
    this.file = file;
    this.algorithm = this.#algorithm(address.get("algorithm"));
    const [name, size] = (address.get("topology") ?? "").split(":");
    this.family = this.#family(name || this.algorithm.family);
    this.size = size ?? "";
    this.offers = file?.offers ?? this.family.offers;
  }

  /** @param {string | null} name */
  #algorithm(name) {
    return this.catalogue.algorithms.find((algorithm) => algorithm.name === name) ?? this.catalogue.algorithms[0];
  }

  /** @param {string} name */
  #family(name) {
    return this.catalogue.families.find((family) => family.name === name) ?? this.catalogue.families[0];
  }

  /** @param {Changes} changes */
  change(changes) {
    go(amend(current(), { step: undefined, ...changes }));
  }

  /**
   * Returns a text field for a key of the address.
   * @param {string} label
   * @param {string} name
   * @param {string} placeholder
   * @param {Changes} also
   */
  text(label, name, placeholder, also = {}) {
    const attributes = { name, placeholder, value: this.address.get(name) ?? "", list: name === "ids" && "orders" };
    return entry(label, attributes, (value) => this.change({ ...also, [name]: value }));
  }

  /**
   * Returns the changes that put an algorithm on a network.
   * @param {Algorithm} algorithm
   * @param {Offers} offers
   * @returns {Changes}
   */
  #fit(algorithm, offers) {
    const offer = offers[algorithm.name];
    /** @type {Changes} */
    const changes = { ...particular, algorithm: algorithm.name, traversal: "", diameter: "", terms: "" };
    if (algorithm.all_initiate) Object.assign(changes, { initiators: "", "all-initiators": "" });
    if (algorithm.anonymous) changes.ids = "";
    if (algorithm.lock_step) Object.assign(changes, { schedule: "", reorder: "" });
    return {
      ...changes,
      undirected: offer?.undirected ? "1" : "",
      "largest-component": offer?.largest_component ? "1" : "",
    };
  }

  /** The changes that any new network needs. */
  get #moved() {
    const ids = current().get("ids") ?? "";
    return { ...particular, initiators: "", ids: orders.includes(ids) ? ids : "", file: "", gzip: "", weight: "" };
  }

  /**
   * @param {string} name of a family
   * @param {Algorithm} algorithm
   */
  #generate(name, algorithm) {
    const family = this.#family(name);
    this.change({
      ...this.#moved,
      ...this.#fit(algorithm, family.offers),
      topology: `${name}:${this.#sizeOf(family)}`,
    });
  }

  /** @param {Family} family */
  #sizeOf({ small, size }) {
    return this.address.get("view") === "check" ? small : size;
  }

  /**
   * Moves to a file's network, and to an algorithm that can run there if this one cannot.
   * @param {File} file
   */
  async open(file) {
    const upload = await pack(file, this.catalogue.max_upload);
    const { offers } = await describe(upload);
    const algorithm = [this.algorithm, ...this.catalogue.algorithms].find(({ name }) => offers[name]) ?? this.algorithm;
    this.change({
      ...this.#moved,
      ...this.#fit(algorithm, offers),
      topology: "",
      file: upload.name,
      gzip: upload.gzip,
    });
  }

  algorithmFields() {
    const { algorithms, legend } = this.catalogue;
    const groups = [...new Set(algorithms.map(({ network }) => network))].map((label) => {
      const names = algorithms.filter(({ network }) => network === label).map(({ name }) => name);
      const options = names.map((value) =>
        html("option", { value, disabled: this.file && !this.offers[value] }, value),
      );
      return html("optgroup", { label }, ...options);
    });
    const { name, idea, origin, network, needs, winner, message_bound, time_bound } = this.algorithm;
    const about = facts([
      ["Needs", [network, ...needs].join(", ")],
      ["Elects", winner],
      ["Messages", message_bound],
      ["Time", time_bound],
    ]);
    const symbols = html(
      "details",
      { class: "soft" },
      html("summary", {}, "Origin and symbols"),
      html("p", {}, origin),
      html("p", {}, legend),
    );
    const picker = choice("Algorithm", "algorithm", groups, name, (value) => {
      const algorithm = this.#algorithm(value);
      // The network stays, unless the algorithm is at home on a kind of its own.
      const stays = this.offers[value] && (this.file || algorithm.family === this.algorithm.family);
      if (stays) this.change(this.#fit(algorithm, this.offers));
      else this.#generate(algorithm.family, algorithm);
    });
    return [picker, html("p", { class: "idea" }, idea), about, symbols];
  }

  /** @param {(file: File) => void} open */
  networkFields(open) {
    const { algorithm, address, family, file } = this;
    const upload = uploadIn(address);
    const options = this.catalogue.families
      .filter(({ offers }) => offers[algorithm.name])
      .map(({ name, title }) => option(name, title));
    if (upload) options.push(option("file", upload.name));
    const adapted = [
      address.has("undirected") && "links made two-way",
      address.has("largest-component") && "largest component only",
    ];
    const notes = file && [
      `${count(file.nodes, "node")}, ${count(file.edges, "edge")}`,
      ...adapted,
      ...(file.notes ?? []),
    ];
    const weights = (file?.weights ?? []).map((name) => option(name));
    const traversals = this.offers[algorithm.name]?.traversals?.map((name) => option(name));
    return [
      pair(
        choice("Network", "topology", options, upload ? "file" : family.name, (name) =>
          this.#generate(name, algorithm),
        ),
        !upload &&
          entry(family.unit, { name: "size", value: this.size, placeholder: "default" }, (size) =>
            this.change({ ...this.#moved, topology: `${family.name}:${size || this.#sizeOf(family)}` }),
          ),
      ),
      notes && html("p", { class: "soft" }, notes.filter(Boolean).join("; ")),
      weights.length > 1 &&
        choice("Weights", "weight", [option("", "default"), ...weights], address.get("weight") ?? "", (weight) =>
          this.change({ weight }),
        ),
      filePicker("Choose or drop a topology file", open),
      html("datalist", { id: "orders" }, ...orders.map((order) => option(order))),
      pair(
        !algorithm.anonymous && this.text("Ids", "ids", "such as 3,1,2", { ...particular, initiators: "" }),
        !algorithm.all_initiate && !address.has("all-initiators") && this.text("Initiators", "initiators", "all"),
      ),
      pair(
        traversals &&
          choice(
            "Traversal",
            "traversal",
            [option("", "best fit"), ...traversals],
            address.get("traversal") ?? "",
            (traversal) => this.change({ traversal }),
          ),
        ...algorithm.takes.map((name) => this.text(name[0].toUpperCase() + name.slice(1), name, "default")),
      ),
    ];
  }
}
