/** The day by which a version's support and its price are judged. `HAWSER_TODAY` names another, such as 2027-08-03. */
export function today(): Date {
  const named = new Date(process.env.HAWSER_TODAY ?? Number.NaN);
  return Number.isNaN(named.getTime()) ? new Date() : named;
}
