// Version 5 of the AI SDK writes ai.* attributes by itself. Version 7 writes the GenAI ones, through @ai-sdk/otel.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import * as ai from "ai";
import { z } from "zod";

const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": process.env.OTEL_SERVICE_NAME }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
if (ai.registerTelemetry) ai.registerTelemetry(new (await import("@ai-sdk/otel")).OpenTelemetry());

const model = createOpenAICompatible({ name: "shop", baseURL: process.env.OPENAI_BASE_URL })("m");
const get_order = ai.tool({ inputSchema: z.object({ order_id: z.number() }), execute: async () => "sent" });
const ask = (functionId, system, options) =>
  ai.generateText({ model, system, experimental_telemetry: { isEnabled: true, functionId }, ...options });

const messages = [];
for (const question of ["How long do refunds take?", "And shipping?"]) {
  await provider.getTracer("shop").startActiveSpan("POST /chat", async (span) => {
    await ask("rewrite", "Rewrite this as a search.", { prompt: question });
    messages.push({ role: "user", content: question });
    const options = { messages, tools: { get_order }, stopWhen: ai.stepCountIs(3) };
    const { text } = await ask("answer", "Answer the customer.", options);
    messages.push({ role: "assistant", content: text });
    await ask("guard", "Guard the shop.", { prompt: `Is this reply safe? ${text}` });
    span.end();
  });
}
await provider.shutdown();
