const PLAIN_SHELL = /^\s*#! ?(\/usr)?\/bin\/(env +)?(ba)?sh *\n/;

/** Whether a script's first line that is not blank asks for anything but the shell, with no flags. */
export function namesOwnInterpreter(script: string): boolean {
  return /^\s*#!/.test(script) && !PLAIN_SHELL.test(script);
}

/**
 * cloud-init runs a script as a program, so its interpreter line must come first. An editor or a template literal may
 * have put a BOM, blank lines or an indent before that line, or a carriage return after it.
 */
export function asProgram(script: string): string {
  if (!namesOwnInterpreter(script)) return script.startsWith("#!") ? script : `#!/bin/bash\n${script}`;
  const indent = /([ \t]*)#!/.exec(script)?.[1];
  const program = script.trimStart().replaceAll(`\n${indent}`, "\n");
  return /^[^\n]*\r\n/.test(program) ? program.replaceAll("\r\n", "\n") : program;
}
