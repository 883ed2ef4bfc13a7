package render

import (
	"strings"
	"text/template/parse"
)

// The limits of docs/templates.md.
const (
	maxSource   = 256 << 10 // bytes in one template file
	maxNesting  = 100       // blocks within blocks, and partials within partials
	maxAnalysis = 32 << 20  // bytes that html/template may have to read for one campaign

	// Gmail clips at 102 KB. The rest is left for the links and the pixel that a provider adds.
	maxHTML    = 92_000
	maxText    = 256 << 10 // the text part, a request body, or any one value
	maxLine    = 4096      // a header or a URL
	maxSubject = 900       // longer ones are shortened

	maxDigits = 400 // a longer number is text, so that testing one is cheap

	maxSteps = 200_000 // nodes, loop turns and calls in one execution
	maxBytes = 8 << 20 // bytes decoded, compared, or passed to and from functions, in one execution

	fragmentCacheBytes = 32 << 20
	shapeCacheBytes    = 8 << 20
)

// analysis bounds the work of compiling before any of it is done. The escaper
// of html/template reads a range body twice, and may read a partial twice, so
// its time doubles with each level.
type analysis struct {
	trees   map[string]*parse.Tree
	costs   map[string]int // of the trees reached so far
	tooDeep parse.Node
}

func (a *analysis) tree(name string, depth int) int {
	cost, seen := a.costs[name]
	if tree := a.trees[name]; tree != nil && !seen {
		a.costs[name] = 0 // ends recursion
		cost = a.list(tree.Root, depth)
		a.costs[name] = cost
	}
	return cost
}

func (a *analysis) list(list *parse.ListNode, depth int) int {
	if list == nil {
		return 0
	}
	if depth > maxNesting {
		a.tooDeep = list
		return 0
	}
	const perNode = 64
	cost := 0
	for _, node := range list.Nodes {
		cost += perNode
		switch n := node.(type) {
		case *parse.TextNode:
			cost += len(n.Text) * (1 + strayBrackets(string(n.Text))/8)
		case *parse.ActionNode:
			cost += len(n.String())
		case *parse.TemplateNode:
			cost += 2 * a.tree(n.Name, depth+1)
		case *parse.RangeNode:
			cost += 2*a.list(n.List, depth+1) + a.list(n.ElseList, depth+1)
		default:
			if b := branchOf(node); b != nil {
				cost += a.list(b.List, depth+1) + a.list(b.ElseList, depth+1)
			}
		}
	}
	return min(cost, maxAnalysis+1)
}

// strayBrackets counts each < that opens no tag. For every one, the escaper
// reads the rest of the text again.
func strayBrackets(text string) int {
	count := 0
	for {
		_, rest, found := strings.Cut(text, "<")
		if !found {
			return count
		}
		text = rest
		if name := strings.TrimPrefix(rest, "/"); name == "" || name[0]|0x20 < 'a' || name[0]|0x20 > 'z' {
			count++
		}
	}
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch n := node.(type) {
	case *parse.IfNode:
		return &n.BranchNode
	case *parse.WithNode:
		return &n.BranchNode
	case *parse.RangeNode:
		return &n.BranchNode
	}
	return nil
}
