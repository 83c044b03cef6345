/** The CDK's getters throw for an attribute that an import or a group was not given. */
export function given<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
