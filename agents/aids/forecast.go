package aids

// Forecast trains maps of what the grounder will read at each place once the agent is there, and the policy reads them.
// The grounder's own maps learn only where the agent is, and can mislead a policy elsewhere. Package grounding carries it out.
const Forecast = "forecast"

var forecastAid = Aid{Name: Forecast, Applies: trainsAttention, New: noHooks}
