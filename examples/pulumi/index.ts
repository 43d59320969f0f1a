import { program } from './program';

export const { namespace, account, message } = program();
