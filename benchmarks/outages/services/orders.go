// Takes orders: reserves the stock, then charges the card.
package main

import (
	"fmt"
	"log/slog"
	"math/rand"
	"net/http"
	"os"
	"time"
)

var client = http.Client{Timeout: 2 * time.Second}

func post(url string, requestID string) (int, error) {
	request, err := http.NewRequest("POST", url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("X-Api-Key", os.Getenv("SECRET"))
	request.Header.Set("X-Request-Id", requestID)
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK, http.StatusConflict, http.StatusPaymentRequired:
		return response.StatusCode, nil
	}
	return 0, fmt.Errorf("unexpected status %s", response.Status)
}

func place(r *http.Request, log *slog.Logger) int {
	if key, _ := os.ReadFile("orders.key"); r.Header.Get("X-Api-Key") != string(key) {
		return http.StatusUnauthorized
	}
	sku, cents := r.FormValue("sku"), 500+rand.Intn(9000)
	status, err := post("http://"+os.Getenv("INVENTORY")+"/stock/"+sku+"/reserve", r.Header.Get("X-Request-Id"))
	if err != nil {
		log.Error("could not reserve stock", "sku", sku, "err", err)
		return http.StatusInternalServerError
	}
	if status == http.StatusConflict {
		return status
	}
	status, err = post(fmt.Sprintf("http://%s/charges?cents=%d", os.Getenv("PAYMENTS"), cents), "")
	if err != nil {
		log.Error("charge failed", "cents", cents, "err", err)
		return http.StatusInternalServerError
	}
	if status == http.StatusPaymentRequired {
		log.Warn("order abandoned", "sku", sku)
		return status
	}
	log.Info("order placed", "sku", sku, "cents", cents)
	return http.StatusCreated
}

func main() {
	logger := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	http.HandleFunc("/orders", func(w http.ResponseWriter, r *http.Request) {
		began, log := time.Now(), logger.With("request_id", r.Header.Get("X-Request-Id"))
		status := place(r, log)
		w.WriteHeader(status)
		log.Info("request", "method", r.Method, "path", r.URL.Path, "status", status, "duration", time.Since(began))
	})
	logger.Info("starting server", "addr", os.Getenv("LISTEN"))
	logger.Error("server stopped", "err", http.ListenAndServe(os.Getenv("LISTEN"), nil))
	os.Exit(1)
}
