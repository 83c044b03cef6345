const FACTORS: Readonly<Record<string, number>> = {
  ...{ m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12 },
  ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 },
};

/** A Kubernetes quantity, such as `100m` or `5Gi`, as a number. */
export function amountOf(quantity = "0"): number {
  return Number.parseFloat(quantity) * (FACTORS[quantity.replace(/^[\d.]+/, "")] ?? 1);
}
