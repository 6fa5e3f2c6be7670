// The parts of the MCP SDK's server that Tenon uses. A release stores this module as a string, so it costs almost
// nothing until it is first used.
export { createMcpHandler, ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server';
export { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
