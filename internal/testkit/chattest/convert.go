package chattest

// Listing turns a fake's list of its own messages or places into a Platform's Shown or Typing.
func Listing[From, To any](list func() []From, convert func(From) To) func() []To {
	return func() []To { return Each(list(), convert) }
}

// Each converts a fake's values, such as its buttons, into the contract's.
func Each[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
