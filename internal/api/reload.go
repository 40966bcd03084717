package api

// Reload returns once the daemon has taken up config.json as it is now, which it would do by itself a moment later.
var Reload = Declare[None, None]("reload", PrivateOwner, Probes, nil)

// AddReload adds Reload.
func (s *Service) AddReload(reload func() error) {
	Handle(s, Reload, func(Call, None) (None, error) { return None{}, reload() })
}
