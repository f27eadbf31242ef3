// The types that the scripts' JSDoc comments name. Only the type checker reads this file.

// The payload, as payload.py writes it.

interface ColumnPlace {
  column: "uint8" | "uint16" | "int32";
  offset: number;
  length: number;
  steps: boolean;
}

interface Edition {
  revision: string;
  serial: number;
}

interface Mark {
  start: number;
  end: number;
  colour: string;
  label: string;
  tag: string;
  struck: boolean;
}

interface Summary {
  total: string;
  facts: string[];
}

interface PackedPanel {
  text: number;
  title: string;
  colour: string;
  about: string;
  summary: Summary | null;
  whole: boolean;
  /** How many bytes of the text the tokens cover so far. */
  covered: number;
  /** The whole text's count of tokens, if it is known. */
  total: number | null;
  flag: string;
  warnings: string[];
  notes: string[];
  marks: Mark[];
  ids: ColumnPlace;
  kinds: ColumnPlace;
  starts: ColumnPlace;
  ends: ColumnPlace | null;
  /** 1 for each token that is trained on, where there is a loss mask. */
  trained: ColumnPlace | null;
  lost: ColumnPlace;
  changed: ColumnPlace;
  used: ColumnPlace;
  /** JSON in UTF-8: the spellings of the used entries, then their bytes in hexadecimal. */
  words: ColumnPlace;
  twins: ColumnPlace[];
}

interface Header {
  kinds: Kind[];
  texts: ColumnPlace[];
  panels: PackedPanel[];
  mode: Mode;
  height: string;
  reportClicks: boolean;
  digest: string;
  edition: Edition | null;
}

type Kind = "ORDINARY" | "PARTIAL" | "SPECIAL" | "ADDED" | "UNKNOWN";
type Mode = "side" | "aligned" | "table";

// The same, with its columns opened.

type Column = Uint8Array | Uint16Array | Int32Array;
type ColumnName = "ids" | "kinds" | "starts" | "ends" | "lost" | "changed" | "used";

interface Panel extends Omit<PackedPanel, ColumnName | "text" | "twins" | "trained">, Record<ColumnName, Column> {
  text: Uint8Array;
  twins: Column[];
  trained: Column | null;
  count: number;
  spellings: string[];
  hex: string[];
  kind(index: number): Kind;
}

interface Model extends Omit<Header, "texts" | "panels"> {
  texts: Uint8Array[];
  panels: Panel[];
}

// A clicked token, and the explanation that why.py sends for it.

interface Click {
  panel: number;
  token: number;
  digest: string;
}

interface Merge {
  piece: string;
  rank: number | null;
  parts: Merge[];
}

interface Segmentation {
  pieces: string[];
  scores: number[];
  total: number;
  chosen: boolean;
}

interface Match {
  rest: string;
  too_long: string[];
  piece: string;
  shorter: string[];
}

interface Explanation {
  panel: number;
  index: number;
  id: number;
  piece: string;
  reason: string;
  text: string;
  normalized: string;
  words: string[];
  word: number;
  place: number;
  merges: Merge[];
  segmentations: Segmentation[];
  matches: Match[];
}

// A view's own settings, as view_state.py keeps them.

interface ViewState {
  mode?: string;
  ids?: boolean;
  whitespace?: boolean;
  /** The title of the panel that the table lists. */
  table?: string;
  /** The fingerprint and the size of the text that the place and the selection are in. */
  text?: number;
  size?: number;
  /** The byte at the top of the screen. */
  place?: number;
  /** The selected token: its panel's title, its index and its id. */
  panel?: string;
  token?: number;
  id?: number;
  find?: string;
  findKind?: string;
}

interface Opening {
  state: ViewState;
  address: string | null;
  epoch: string;
}

interface Window {
  tokenloupeStates?: Map<string, ViewState>;
}

// What Find finds.

/** A place in a text, in one panel's share of it, or at one token. */
interface Spot extends Span {
  text: Uint8Array;
  panel?: Panel;
  token?: number;
}

/** The matches in one text, or among one panel's tokens. */
interface Hits {
  text: Uint8Array;
  panel?: Panel;
  tokens?: number[];
  starts: number[];
  ends: number[];
}

// What the view draws.

interface Span {
  start: number;
  end: number;
}

interface Grapheme extends Span {
  blank: boolean;
  glyphs: string;
}

interface Cell extends Span {
  panel: Panel;
  tokens: number[];
  graphemes: Grapheme[];
  marks: Mark[];
  key?: string;
  fate?: "lost" | "changed" | "pending";
}

type Child = Node | string;
type CellNode = HTMLElement & { cell: Cell };
type Row = HTMLElement & { looks?: string | null };

// What Streamlit hands to a component, and the events by which the components talk to one another.

interface Mounting<Data, State = object> {
  data: Data;
  parentElement: HTMLElement | ShadowRoot;
  setStateValue<Name extends keyof State>(name: Name, value: State[Name]): void;
}

interface WindowEventMap {
  "tokenloupe-caret": CustomEvent<number | null>;
  "tokenloupe-typed": CustomEvent<Uint8Array>;
  "tokenloupe-why": CustomEvent<Explanation>;
}
