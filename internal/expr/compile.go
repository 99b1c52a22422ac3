package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
)

// Compiler compiles the expressions of one policy. Its zero value is ready.
type Compiler struct {
	// envs holds one CEL environment for each list of variables.
	envs map[string]*cel.Env
	// compiled spares the work for an expression that several tools share.
	compiled map[string]Expr
}

// Fault is why an expression does not compile.
type Fault struct {
	// Column counts from 0, in the expression.
	Column  int
	Message string
	// Unknown is the name that is not declared, if that is the fault.
	Unknown string
}

var undeclared = regexp.MustCompile(`^undeclared reference to '([^']*)'`)

func faultOf(first *common.Error) *Fault {
	fault := &Fault{Column: max(first.Location.Column(), 0), Message: first.Message}
	if m := undeclared.FindStringSubmatch(first.Message); m != nil {
		fault.Unknown = m[1]
	}
	return fault
}

// Compile compiles source over the variables. A condition must give true or false.
func (c *Compiler) Compile(source string, condition bool, variables []string) (*Expr, *Fault) {
	key := fmt.Sprintf("%t %q %s", condition, variables, source)
	if e, known := c.compiled[key]; known {
		return &e, nil
	}
	env, err := c.env(variables)
	if err != nil {
		return nil, &Fault{Message: err.Error()}
	}
	tree, issues := baseEnv().Parse(source)
	if issues.Err() != nil {
		return nil, faultOf(issues.Errors()[0])
	}

	e := &Expr{Source: source}
	e.study(tree.NativeRep(), variables)
	program, fault := plan(env, tree, condition)
	if fault != nil {
		return nil, fault
	}
	e.program = program

	if c.compiled == nil {
		c.compiled = map[string]Expr{}
	}
	c.compiled[key] = *e
	return e, nil
}

// plan checks the types of a parsed expression, and returns the program that evaluates it.
func plan(env *cel.Env, parsed *cel.Ast, condition bool) (cel.Program, *Fault) {
	tree, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, faultOf(issues.Errors()[0])
	}
	if out := tree.OutputType(); condition && !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return nil, &Fault{Message: fmt.Sprintf("it gives %s, where true or false is needed", out)}
	}
	program, err := env.Program(tree, cel.EvalOptions(cel.OptOptimize), meter(tree.NativeRep()))
	if err != nil {
		return nil, &Fault{Message: err.Error()}
	}
	return program, nil
}

// variableTypes has the variables whose type is known when a policy loads. Any other may hold any JSON value.
var variableTypes = map[string]*cel.Type{"now": cel.TimestampType, "text": cel.StringType, "failed": cel.BoolType}

// env returns the environment in which the variables are declared.
func (c *Compiler) env(variables []string) (*cel.Env, error) {
	key := strings.Join(variables, " ")
	if env := c.envs[key]; env != nil {
		return env, nil
	}
	var options []cel.EnvOption
	for _, name := range variables {
		options = append(options, cel.Variable(name, cmp.Or(variableTypes[name], cel.DynType)))
	}
	env, err := baseEnv().Extend(options...)
	if c.envs == nil {
		c.envs = map[string]*cel.Env{}
	}
	c.envs[key] = env
	return env, err
}
