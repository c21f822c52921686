package runner

import "context"

func useFiles(context.Context, *Options) error { return nil }
