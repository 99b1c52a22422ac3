package httpapi

import (
	"net/http"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/harness"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/value"
)

// offerTools gives a harness its own tools back as its model should see them: with the argument for evidence, and
// without those that the run may not call.
func (s *Server) offerTools(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	frame, _ := readFrame(w, r)
	schemas, err := harness.ParseSchemas(frame.Data)
	if err != nil {
		fail(w, http.StatusBadRequest, "the body: "+err.Error())
		return
	}
	var names []core.ToolID
	for _, schema := range schemas {
		names = append(names, core.ToolID(schema.Definition().String("name")))
	}
	e := s.Hub.Engine
	offered, err := e.Offers(who.Principal, e.Run(who.Principal, r.PathValue("run")), names)
	if err != nil {
		s.unavailable(w, err)
		return
	}
	var tools []value.Raw
	for i, schema := range schemas {
		definition, err := proxy.Describe(e.Policy(), schema.Definition(), false)
		if err != nil {
			fail(w, http.StatusBadRequest, err.Error())
			return
		}
		if offered[names[i]] {
			tools = append(tools, schema.With(definition))
		}
	}
	writeJSON(w, http.StatusOK, value.Object{}.With("tools", value.List(tools...)).Raw())
}
