export type SpanAttributes = Record<string, string | number | boolean | undefined>;

/** A finished span as plain data. Times are milliseconds since 1970. */
export interface TraceSpan {
  trace: string;
  id: string;
  parent: string | undefined;
  name: string;
  /** A request to a model. Every other span is internal. */
  isClient?: true;
  start: number;
  end: number;
  /** A failure's code. Its message may quote data, so it is never sent. */
  error?: string;
  attributes: SpanAttributes;
  events: { name: string; at: number; attributes: SpanAttributes }[];
  droppedEvents: number;
}
